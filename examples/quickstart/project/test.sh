[ "$(sh greet.sh world)" = "Hello, world" ] && echo passed
