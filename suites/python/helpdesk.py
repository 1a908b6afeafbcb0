"""The agent, which knows nothing of passgate."""

ARTICLES = {"password": "Ask for a reset link on the sign-in page.", "invoice": "Invoices are under Billing."}


def search_help(question):
    return [text for topic, text in ARTICLES.items() if topic in question.lower()]


def answer(question):
    found = search_help(question)
    calls = [{"name": "search_help", "arguments": {"question": question}, "result": found}]
    return (found[0] if found else "I will ask a colleague."), calls
