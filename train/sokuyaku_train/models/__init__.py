"""Model definitions: the teacher-forced forward pass only. Decoding belongs to the runtime."""
