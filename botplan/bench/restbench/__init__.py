"""RestBench: requests with a gold path of API calls."""
