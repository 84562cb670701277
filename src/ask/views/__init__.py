"""A run as text or as a picture: the preview, the charts and the report."""
