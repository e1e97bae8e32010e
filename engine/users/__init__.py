"""Locating social media users from their posts and mentions."""
