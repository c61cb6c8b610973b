"""The single-turn categories of the Berkeley Function Calling Leaderboard."""
