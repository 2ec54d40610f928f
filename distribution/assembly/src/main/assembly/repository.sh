#!/bin/sh
# Usage: repository.sh CHECKOUT DISTRIBUTION VERSION RELEASE JAR_TOOL
# Adds a Maven repository to the distribution's folder. A jar that is already in lib/ or plugins/ is
# linked, so that the tarball holds it once. If RELEASE is "true", this also adds the libraries
# that the command does not use, the source and Javadoc jars, and the Javadoc as pages.
set -eu
umask 022
checkout=$1
home=$2
version=$3
release=$4
jar_tool=$5

add_jars() {
  for shipped in lib plugins; do
    [ ! -f "$home/$shipped/$name.jar" ] || ln -s "../../../../../$shipped/$name.jar" "$folder"
  done
  [ "$release" = true ] || return 0
  for jar in "$name.jar" "$name-sources.jar" "$name-javadoc.jar"; do
    [ -e "$folder/$jar" ] || [ ! -f "$1/target/$jar" ] || cp "$1/target/$jar" "$folder"
  done
  if [ -f "$folder/$name-javadoc.jar" ]; then
    mkdir -p "$home/javadoc/$artifact"
    (cd "$home/javadoc/$artifact" && "$jar_tool" -xf "$folder/$name-javadoc.jar" && rm -r META-INF)
  fi
}

# Adds the module in this folder, and those below it.
add_module() (
  artifact=$(sed -n 's|^  <artifactId>\(.*\)</artifactId>$|\1|p' "$1/pom.xml")
  case $artifact in aegis-assembly | aegis-bench) return ;; esac
  name=$artifact-$version
  folder=$home/repository/dev/aegis/$artifact/$version
  mkdir -p "$folder"
  cp "$1/pom.xml" "$folder/$name.pom"
  add_jars "$1"
  sed -n 's|^ *<module>\(.*\)</module>$|\1|p' "$1/pom.xml" | while read -r module; do
    add_module "$1/$module"
  done
)

add_module "$checkout"

# Maven warns of each file that has no checksum.
cd "$home/repository"
sha1sum dev/aegis/*/*/* | while read -r sum file; do
  echo "$sum" >"$file.sha1"
done
