"""What every folder needs: errors, progress, settings, caches, files, threads and the cluster."""
