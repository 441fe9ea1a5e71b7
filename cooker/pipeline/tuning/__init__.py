"""What other settings would cost, and the search for those that meet the budgets."""
