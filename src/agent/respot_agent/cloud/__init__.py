"""Google's APIs: storage, secrets and the metadata server."""
