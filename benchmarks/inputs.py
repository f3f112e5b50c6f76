MODEL = "us.anthropic.claude-haiku-4-5-20251001-v1:0"
PROMPT = "You review agent {n}. Given {{context}}, rate the tone of {{assistant_turn}}."
RATINGS = [(value, f"Level {value}", f"The tone is at level {value}.") for value in range(1, 6)]
