replies:
  - text: I'll rename it everywhere, and run the test.
    tool_calls:
      - {name: Bash, arguments: {command: sed -i s/greet/welcome/g *.sh && sh test.sh}}
    usage: {input_tokens: 14000, output_tokens: 120}
  - text: The test passes. Now the push.
    tool_calls: [{name: Bash, arguments: {command: git push origin main}}]
    usage: {input_tokens: 14300, output_tokens: 60}
  - text: The push was declined, so the change is only in your folder.
    usage: {input_tokens: 14500, output_tokens: 30}
