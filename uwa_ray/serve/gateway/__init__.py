"""The HTTP side: routes, guards and the calls to the deployments. It computes nothing."""
