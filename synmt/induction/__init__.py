"""From aligned sentences to scored rules."""
