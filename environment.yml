# The conda-forge route to what `pip install -e ".[lab]"` installs. A test keeps the two in step.
name: metacourse
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - charset-normalizer>=3.4
  - cloudpickle>=3
  - filelock>=3.15
  - gymnasium>=1.1
  - huggingface_hub>=0.30
  - ipywidgets>=8.1
  - jupyterlab>=4.4
  - jupytext>=1.19
  - loky>=3.5
  - matplotlib-base>=3.10
  - numpy>=2.1
  - pandas>=2.2
  - pillow>=11
  - platformdirs>=4
  - pooch>=1.8
  - py-xgboost>=3.0
  - pytorch>=2.11
  - requests>=2.32
  - safetensors>=0.5
  - scikit-learn>=1.6
  - scipy>=1.15
  - threadpoolctl>=3.5
  - torchvision>=0.26
  - tqdm>=4.67
  - pip
  - pip:
      - --editable .
