"""Nowcasts and outlooks as the model output of a forecasting hub."""
