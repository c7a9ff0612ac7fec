"""Plain functions as workers. The host starts these for a manifest's `function` keys."""
