"""Commands and exit-status flow in sh, bash, PowerShell and batch, and the Python that they call."""
