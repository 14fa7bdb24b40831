# @package _global_
# SetFit (Tunstall et al., 2022). It needs the setfit extra.
defaults:
  - override /teacher: none
  - override /student: setfit

method:
  name: setfit
