site_name: fastnmi
theme:
  name: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options:
              warn_unknown_params: false
            docstring_section_style: list
            merge_init_into_class: true
            inherited_members: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
nav:
  - index.md
  - Guide:
      - labelings.md
      - options.md
      - scores.md
      - scikit-learn.md
      - tables.md
      - many-labelings.md
      - inner-loops.md
      - dask.md
      - command-line.md
      - distributions.md
      - communities.md
  - reference.md
  - Speed:
      - benchmarks.md
      - results/nmi.md
      - results/containers.md
      - results/corners.md
      - results/scores.md
      - results/batches.md
      - results/moves.md
      - results/distributions.md
      - results/covers.md
      - results/out_of_core.md
      - results/command_line.md
  - Project:
      - platforms.md
      - architecture.md
      - changelog.md
