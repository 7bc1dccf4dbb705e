"""`sokuyaku bench`: times settings on this machine, each in a fresh process."""
