"""From raw posts to n-gram frequencies by period and region, and models across regions."""
