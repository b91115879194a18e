import gc

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# One process keeps the formulas of a thousand tests, and the collector would spend a tenth of its time visiting them.
gc.set_threshold(50_000, 20, 20)
