title: spacy-cape
description: >-
  Trains, evaluates, benchmarks and packages the bundled model. Public data comes from its
  repositories at pinned commits, or from the folder of archives that SPACY_CAPE_DATA names.

vars:
  model: default
  corpus: training/wikipedia
  trained: training/en_cape_wiki
  teaching: --teacher sentence-transformers/all-MiniLM-L6-v2 --spans 300000 --anchor 1
  shape: --dim 384 --max-words 84000 --threads 1
  recipe: >-
    --objective bocd --passages 10000000 --rate 0.3 --variance-rate 0.05 --s0 0.1 --sharpness 30
    --evenness 0.6 --resume

directories: [training, metrics, packages]

workflows:
  train: [fetch-wikipedia, train-cape, fit-scdv]
  evaluate: [run-suites]
  evaluate-full: [run-all-suites]
  benchmark: [run-benchmarks]
  package: [build-pipeline]

# spaCy does not track the package's code, so steps that depend on it are never skipped.
commands:
  - name: fetch-wikipedia
    help: Get 510 MB of Wikipedia, and verify it.
    script:
      - python -m spacy_cape fetch wiki-train ${vars.corpus}
    no_skip: true

  - name: train-cape
    help: Train with the bundled model's recipe. The teacher needs the senses extra.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.trained} ${vars.shape} ${vars.teaching} ${vars.recipe}
    no_skip: true

  - name: fit-scdv
    help: Fit SCDV over the trained model.
    script:
      - python -m spacy_cape fit-scdv ${vars.corpus} ${vars.trained}_scdv --model ${vars.trained} --no-adapt
    no_skip: true

  - name: train-without-teacher
    help: Train with the same recipe from random vectors.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.trained}_untaught ${vars.shape} ${vars.recipe}
    no_skip: true

  - name: distil-only
    help: Distil the teacher, with no change-point training after it.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.trained}_distilled ${vars.shape} ${vars.teaching} --rate 0 --variance-rate 0 --passages 1
    no_skip: true

  - name: bundle
    help: Replace the bundled model with the trained one.
    script:
      - python -m spacy_cape bundle ${vars.trained} ${vars.trained}_scdv
    no_skip: true

  - name: tune-segmenter
    help: Print the constants for segment/tuning.py, chosen on development data.
    script:
      - python -m spacy_cape tune-segmenter --model ${vars.model}
    no_skip: true

  - name: run-suites
    help: Score a model beside baselines and peers.
    script:
      - python -m spacy_cape evaluate --model ${vars.model} --output metrics/evaluate
    no_skip: true

  - name: run-all-suites
    help: The same, with the transformer rows, and the paper's objective on all of the text.
    script:
      - python -m spacy_cape evaluate --model ${vars.model} --output metrics/evaluate-full --full --max-chars 2000
    no_skip: true

  - name: run-benchmarks
    help: Measure speed and memory beside the peers.
    script:
      - python -m spacy_cape benchmark --model ${vars.model} --output metrics/benchmark
    no_skip: true

  - name: build-pipeline
    help: Build a wheel of a pipeline that holds the model.
    script:
      - python -m spacy assemble configs/pipeline.cfg training/pipeline --components.cape_vectors.model ${vars.model}
      - python -m spacy package training/pipeline packages --name cape --version 0.1.0 --build wheel --force
    no_skip: true
