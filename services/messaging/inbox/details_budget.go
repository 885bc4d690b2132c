package inbox

const budgetDetails = ``
