"""The default method: Koh and Shin's frequency changing points, exact or with bounds."""
