"""Connects an Endstone server to tickwise. docs/embedding.md describes the messages."""
