format_version: '2.0'
input_files: recursion_bug.c
properties:
  - property_file: unreach-call.prp
    expected_verdict: false
