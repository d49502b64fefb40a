"""What is measured in a stretch of sound, before anything is learnt."""
