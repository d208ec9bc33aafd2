"""From a config to its cells, and the work of each stage behind them."""
