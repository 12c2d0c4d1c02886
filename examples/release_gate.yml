# A GitHub Actions workflow that fails when a candidate is worse than the released system.
# The repository holds the training text, a test set, and each system's translation of it.
name: release gate
on: pull_request

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true  # fluinad-monitor is one, in tools/.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install tools/fluinad-monitor
      - name: Fit a profile
        run: >
          fluinad fit --source data/train.src --target data/train.trg
          --held-out data/test.trg --held-out-source data/test.src -o profile
      - name: Gate
        run: >
          fluinad compare --fail-if-worse --profile profile
          --src data/test.src --ref data/test.trg -o gate.html
          outputs/released.txt outputs/candidate.txt
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate-report
          path: gate.html
