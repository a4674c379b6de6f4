# The manual as a site. `python3 dev.py docs` builds it with Zensical, which reads this format.
site_name: landform
site_description: Study a function that you can run but not look inside.
site_dir: site

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Tasks:
      - Run a whole study: study.md
      - Set up a problem:
          - Running a simulator: problems.md
          - Describing the inputs: spaces.md
          - Runs made elsewhere: campaigns.md
      - Answer one question:
          - Which inputs matter?: sensitivity.md
          - Where does it fail?: boundary.md
          - How likely is failure?: reliability.md
          - What is the best design?: optimization.md
          - How do I reach a target?: feedback.md
          - What does my table say?: analyze.md
      - Build a cheap stand-in:
          - Surrogates: surrogate.md
          - Twins: twins.md
      - Measure a landscape:
          - Measuring features: measuring.md
          - Features that run the function: running-features.md
          - Many samples: batches.md
          - Gradients of features: gradients.md
      - Train with NEAT:
          - Torch and NumPy: neat.md
          - Keras: neat-keras.md
      - Share the results: reports.md
      - Move from another tool:
          - pflacco, flacco or orivex: migrating.md
          - SEMBAS: sembas.md
  - Reference:
      - Glossary: glossary.md
      - Python API: api.md
      - Features: features.md
      - Table formats: tables.md
      - Performance: performance.md
      - Where NEAT helps: neat-results.md
  - Design:
      - Architecture: architecture.md
      - Extending: extending.md

# With --strict, these warnings fail the build.
validation:
  invalid_links: true
  invalid_link_anchors: true

theme:
  font: false # The default fonts would be fetched from Google.
  icon:
    logo: lucide/mountain
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

# Only what GitHub renders too, so that a page reads the same there.
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options:
              warn_missing_types: false
            extensions: [docs/fence_doctests.py]
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            line_length: 80
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
