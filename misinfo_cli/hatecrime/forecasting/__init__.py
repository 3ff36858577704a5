"""The paper's forecasters, and a Poisson forecast with a backtest."""
