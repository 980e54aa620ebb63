"""A second opinion on what a design means, and the means to compare generated code with it.

comparing, judging, schedules, sdk and traces are the means, and the rest the evaluator. It
works on the syntax tree and shares no other code with the compiler, so the two are not
wrong together.
"""
