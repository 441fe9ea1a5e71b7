"""Survey, jobs, cache and executors: the only code that joins the stages."""
