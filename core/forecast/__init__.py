"""From a panel to the forecast table: the forecasters, and the loop that runs them."""
