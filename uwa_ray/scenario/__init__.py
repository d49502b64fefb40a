"""What a user asks for, and its resolution into environments and receivers."""
