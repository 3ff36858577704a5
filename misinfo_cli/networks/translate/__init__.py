"""Posts into English."""
