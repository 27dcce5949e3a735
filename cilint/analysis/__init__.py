"""Questions asked of the IR: reachability, data flow, plans and differences."""
