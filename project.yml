title: spacy-cape
description: >-
  Trains, evaluates, benchmarks and packages the bundled models. Public data comes from its
  repositories at pinned commits, or from the folder of archives that SPACY_CAPE_DATA names.

vars:
  model: default
  corpus: training/wikipedia
  trained: training/en_cape_wiki
  everyday: training/xx_cape
  senses: training/en_senses_wiki
  paper: training/paper
  teaching: --teacher sentence-transformers/all-MiniLM-L6-v2 --spans 300000 --anchor 1
  shape: --dim 384 --max-words 84000 --max-pairs 0 --min-texts 1 --threads 1
  recipe: >-
    --objective bocd --passages 10000000 --rate 0.3 --variance-rate 0.05 --s0 0.1 --sharpness 30
    --evenness 0.6 --resume

directories: [assets, training, metrics, packages]

# The extra ones are whole repositories. Without them, `fetch` gets just its files with git.
# Either way it checks them against the digests in spacy_cape/evaluate/data/sources.json.
assets:
  - dest: assets/sample/texts.csv
    checksum: b4d0cfcc9ce9153d9abbb4de77c6f856
    description: Model-written paragraphs, for the smoke test.
  - dest: assets/sample/feedback.csv
    checksum: 23800a59e53a5287535b625fbfe989c7
    description: Model-written messages to a shop, for the examples.
  - dest: assets/downloads/acb54d6bfce26289b151b0b1a91ed74acbaf6774.tar.gz
    url: https://codeload.github.com/JohanMadsen/02807_Project/tar.gz/acb54d6bfce26289b151b0b1a91ed74acbaf6774
    extra: true
    description: Wikipedia of 2018, by its contributors, CC BY-SA 3.0.
  - dest: assets/downloads/1c0fac92f29f17c1603bfffbe864e0dfdff66897.tar.gz
    url: https://codeload.github.com/jason-feng/wikiVisual/tar.gz/1c0fac92f29f17c1603bfffbe864e0dfdff66897
    extra: true
    description: Wikipedia of 2015, likewise.
  - dest: assets/downloads/961716d8a5a0df1a6373a4d61e360a0b5d1b85cd.tar.gz
    url: https://codeload.github.com/ZhouYii/PatchedDistro/tar.gz/961716d8a5a0df1a6373a4d61e360a0b5d1b85cd
    extra: true
    description: Wikipedia of 2014, likewise.

workflows:
  train: [fetch-wikipedia, train-cape]
  everyday: [fetch-wikipedia, train-everyday, train-tone, make-lexicon, fit-scdv]
  senses: [fetch-for-senses, fit-senses]
  paper: [fetch-wikipedia, train-paper, measure-paper]
  evaluate: [run-suites]
  evaluate-full: [run-all-suites]
  benchmark: [run-benchmarks]
  package: [build-pipeline]

# A step that trains lists the package among its deps, so that changed code runs it again. A step
# that measures also depends on peers and the machine, and is never skipped.
commands:
  - name: fetch-wikipedia
    help: Get 510 MB of Wikipedia, and verify it.
    script:
      - python scripts/fetch.py wiki-train ${vars.corpus}
    deps: [spacy_cape/evaluate/data/sources.json]
    outputs: ["${vars.corpus}"]

  - name: train-cape
    help: Train with the recipe of en_cape_wiki_2. The teacher needs the senses extra.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.trained} ${vars.shape} ${vars.teaching} ${vars.recipe}
    deps: ["${vars.corpus}", spacy_cape]
    outputs: ["${vars.trained}"]

  - name: train-everyday
    help: Teach en_cape_wiki_2 everyday English and pairs of words. It needs the benchmark extra.
    script:
      - python scripts/train_everyday.py ${vars.corpus} ${vars.everyday}_english
    deps: ["${vars.corpus}", scripts, spacy_cape]
    outputs: ["${vars.everyday}_english"]

  - name: train-tone
    help: Give that model its tone.
    script:
      - python scripts/train_tone.py ${vars.everyday}_english ${vars.everyday}_toned
    deps: ["${vars.everyday}_english", scripts, spacy_cape]
    outputs: ["${vars.everyday}_toned"]

  - name: make-lexicon
    help: Give it the words of other languages.
    script:
      - python scripts/make_lexicon.py ${vars.everyday}_toned ${vars.everyday}
    deps: ["${vars.everyday}_toned", scripts, spacy_cape]
    outputs: ["${vars.everyday}"]

  - name: fit-scdv
    help: Fit SCDV over the trained model.
    script:
      - python -m spacy_cape fit-scdv ${vars.corpus} ${vars.everyday}_scdv --model ${vars.everyday} --no-adapt
    deps: ["${vars.corpus}", "${vars.everyday}", spacy_cape]
    outputs: ["${vars.everyday}_scdv"]

  - name: train-without-teacher
    help: Train with the same recipe from random vectors.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.trained}_untaught ${vars.shape} ${vars.recipe}
    deps: ["${vars.corpus}", spacy_cape]
    outputs: ["${vars.trained}_untaught"]

  - name: distil-only
    help: Distil the teacher, with no change-point training after it.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.trained}_distilled ${vars.shape} ${vars.teaching} --rate 0 --variance-rate 0
    deps: ["${vars.corpus}", spacy_cape]
    outputs: ["${vars.trained}_distilled"]

  - name: fetch-for-senses
    help: Get Wikipedia, six novels and Open English Wordnet. It needs the senses extra.
    script:
      - python scripts/fetch.py wiki-train,book ${vars.senses}_texts
      - python -m spacy_cape wordnet ${vars.senses}_seeds.jsonl
    deps: [spacy_cape/evaluate/data/sources.json, spacy_cape/evaluate/data/wordnet.py]
    outputs: ["${vars.senses}_texts", "${vars.senses}_seeds.jsonl"]

  - name: fit-senses
    help: Find the bundled senses with BERT. It needs the int8 extra.
    script:
      - python -m spacy_cape fit-senses ${vars.senses}_texts ${vars.senses} --seeds ${vars.senses}_seeds.jsonl --words 2500 --min-count 100 --int8 --tau 0.82
    deps: ["${vars.senses}_texts", "${vars.senses}_seeds.jsonl", spacy_cape]
    outputs: ["${vars.senses}"]

  - name: train-paper
    help: Train with the paper's objective, vocabulary and length, on all of the text.
    script:
      - python -m spacy_cape train ${vars.corpus} ${vars.paper} --objective paper --dim 100 --max-words 400000 --min-texts 1 --passages 190000000 --batch 1024 --checkpoint-seconds 600 --resume
    deps: ["${vars.corpus}", spacy_cape]
    outputs: ["${vars.paper}"]

  - name: measure-paper
    help: Give that model the paper's own tests, beside peers.
    script:
      - python -m spacy_cape evaluate --suite geometry --suite noise --full --paper-model ${vars.paper} --output metrics/paper
    deps: ["${vars.paper}"]
    no_skip: true

  - name: bundle-senses
    help: Replace the bundled senses with the fitted ones.
    script:
      - python scripts/bundle.py senses ${vars.senses}
    deps: ["${vars.senses}"]
    no_skip: true

  - name: bundle
    help: Replace the bundled model with the trained one.
    script:
      - python scripts/bundle.py model ${vars.everyday} ${vars.everyday}_scdv
    no_skip: true

  - name: tune-segmenter
    help: Print the constants for segment/tuning.py, chosen on development data.
    script:
      - python scripts/tune_segmenter.py --model ${vars.model}
    no_skip: true

  - name: run-suites
    help: Score a model beside baselines and peers.
    script:
      - python -m spacy_cape evaluate --model ${vars.model} --output metrics/evaluate --processes 2
    no_skip: true

  - name: run-all-suites
    help: Run every suite, with the rows that need a transformer.
    script:
      - python -m spacy_cape evaluate --model ${vars.model} --output metrics/evaluate-full --full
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
      - python -m spacy package training/pipeline packages --name cape --version 0.4.0 --build wheel --force
    no_skip: true
