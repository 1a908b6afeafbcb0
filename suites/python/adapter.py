from helpdesk import answer


def run(task):
    reply, calls = answer(task["input"])
    return {"output": reply, "tools": calls}
