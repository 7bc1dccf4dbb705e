"""From token ids to token ids: sessions, the cached step, search and batching."""
