# Publishing the release v1.2.3 moves the tag v1 to it.
name: release

on:
  release:
    types: [released]

permissions: {}

concurrency:
  group: ${{ github.workflow }}

jobs:
  major-tag:
    name: major-tag
    runs-on: ubuntu-latest
    permissions:
      contents: write # to move the tag
    steps:
      - uses: actions/checkout@8e8c483db84b4bee98b60c0593521ed34d9990e8 # v6.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
        run: |
          version="v$(node -p "require('./package.json').version")"
          if [ "$TAG" != "$version" ]; then
            echo "The release is $TAG, but package.json says $version." >&2
            exit 1
          fi
          major="${TAG%%.*}"
          newest="$(git tag --list "$major.*" --sort=-version:refname | grep -v -- - | head -n 1)"
          if [ "$TAG" != "$newest" ]; then
            echo "$major stays where it is, since $newest is newer."
            exit 0
          fi
          # shellcheck disable=SC2016 # git expands the token, so that it is in no command line
          git -c credential.helper='!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f' \
            push --force origin "HEAD:refs/tags/$major"
