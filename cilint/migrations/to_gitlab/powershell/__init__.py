"""Writes the script of a job that runs on Windows, where GitLab's runner uses PowerShell."""
