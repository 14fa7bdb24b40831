_target_: tgod.views.surface.SurfaceFeatures
language: ${oc.select:language,auto}
