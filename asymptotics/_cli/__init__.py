"""The command line. ``main`` gathers the verbs, and turns a refusal into an exit status.

- Verbs. ``derive``, ``check``, ``debias``, ``estimate``, ``study`` and ``listing`` have one each. ``beyond`` has
  edgeworth and information, ``numbers`` exact and simulate, ``planning`` plan and rank, and ``regression`` fit.
- Shared options. ``options`` has the common ones, with one for each entry of ``_settings``. ``own`` has those that say
  what an ESTIMATOR means, ``quantities`` those that choose a quantity, ``formats`` those for printing, and
  ``file_options`` those for a data file.
- Data files. ``files`` opens one, and ``parquet`` reads that format. Text and workbooks go through ``lines``, which
  decodes them, ``layout``, which finds the table, and ``delimited``, which reads its columns.
- ``output`` prints results and errors.

Nothing heavy is imported until a verb runs, so that --help is quick.
"""
