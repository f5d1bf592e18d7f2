name: rescorer check
description: Checks the spelling of a repository's documents and code, and annotates each finding.

inputs:
  paths:
    description: The files and folders to check, one a line.
    default: .
  arguments:
    description: More options of `rescorer check`, with spaces between them.
    default: ""
  extras:
    description: Extras to install, such as zh.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    - id: keys
      name: Name the cache
      shell: bash
      env:
        EXTRAS: ${{ inputs.extras }}
      # A cache cannot be changed, so each week starts a new one from the last.
      run: |
        cd "$GITHUB_ACTION_PATH"
        version=$({ echo "$EXTRAS"; find pyproject.toml rescorer plugins -type f | LC_ALL=C sort |
          git hash-object --stdin-paths; } | git hash-object --stdin)
        echo "version=$version" >> "$GITHUB_OUTPUT"
        echo "week=$(date +%G-%V)" >> "$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/rescorer
        key: rescorer-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ steps.keys.outputs.version }}-${{ steps.keys.outputs.week }}
        restore-keys: rescorer-${{ runner.os }}-${{ runner.arch }}-${{ steps.python.outputs.python-version }}-${{ steps.keys.outputs.version }}-

    - id: install
      name: Install rescorer
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        if [ ! -d "$RUNNER_TEMP/rescorer/packages" ]; then
          cd "$GITHUB_ACTION_PATH"
          "$PYTHON" -m pip install --quiet --target "$RUNNER_TEMP/rescorer/packages" ".${EXTRAS:+[$EXTRAS]}"
        fi

    - id: check
      name: Check the spelling
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        export PYTHONPATH="$RUNNER_TEMP/rescorer/packages" RESCORER_CACHE="$RUNNER_TEMP/rescorer/cache"
        paths=()
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$PATHS"
        set -f # The arguments are split at spaces, and a pattern among them is not expanded.
        "$PYTHON" -P -m rescorer check --format github $ARGUMENTS -- "${paths[@]}"

    - if: ${{ !cancelled() && steps.install.outcome == 'success' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/rescorer
        key: ${{ steps.cache.outputs.cache-primary-key }}
