"""Two small networks that give a second opinion on the chart's best translations."""
