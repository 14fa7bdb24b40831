_target_: tgod.views.surface.SurfaceFeatures
language: ${language}
