version: 1
tools:
  shell:
    description: Run the shell script that is given as input. It can read the folder src.
    command: [sh]
    read: [src]
