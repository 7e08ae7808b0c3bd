# shellcheck shell=bash
# expect STATUS TEXT COMMAND...: the command must exit with STATUS and print TEXT, an extended regex.
expect() {
  local status=0 output
  output=$(timeout 280 "${@:3}" 2>&1) || status=$?
  if [ "$status" != "$1" ] || ! grep -qE -- "$2" <<<"$output"; then
    printf 'expected status %s and "%s" from: %s\ngot status %s:\n%s\n' "$1" "$2" "${*:3}" \
      "$status" "$output"
    exit 1
  fi
}
