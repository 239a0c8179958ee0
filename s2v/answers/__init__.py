"""Reply suggestions: who is asking, which replies are answers, and when to offer one."""
