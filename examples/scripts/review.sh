#!/bin/sh
# Reviews the uncommitted changes.
git diff HEAD | luc -p --permission-mode plan "Review this diff. List only real defects."
