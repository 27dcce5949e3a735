"""Jenkins as a Groovy script sees it: its steps, global variables and libraries."""
